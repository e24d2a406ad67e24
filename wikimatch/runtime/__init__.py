"""What every stage needs: errors, array types, progress, memory and parallel work."""
