"""Measurements for docs/benchmarks.md. Run one at a time: python -m benchmarks.NAME"""
