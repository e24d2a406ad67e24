"""Pairing two collections one to one."""
