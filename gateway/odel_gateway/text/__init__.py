"""Plain functions on text: sentences, terms and shortening."""
