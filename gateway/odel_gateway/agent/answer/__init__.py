"""From the model's text to the reply that the user gets: cited, and spoken."""
