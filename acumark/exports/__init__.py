"""What an export holds, and how its images and points are prepared for a format's writer."""
