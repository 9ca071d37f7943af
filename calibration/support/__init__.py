"""What any program needs: errors, progress, paths, hashes, and quick ways with frames and long texts."""
