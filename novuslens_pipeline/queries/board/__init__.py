"""What the board report says, as data: its page and its workbook both read this."""
