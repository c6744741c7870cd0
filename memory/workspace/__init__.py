"""What a team's assistant knows about the company and its integrations. Only scans and imports write it."""
