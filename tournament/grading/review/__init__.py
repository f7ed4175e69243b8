"""Find what the instructor should review before points become grades."""
