"""E-mail: single messages, mailboxes and Outlook's files."""
