"""What a map is made of. Each thing is declared once, here."""
