"""What every judge shares: prompts, reading replies, finding quotes, and the loop that takes gradings."""
