"""What a tournament writes: site, spreadsheets, feedback and the terminal summary."""
