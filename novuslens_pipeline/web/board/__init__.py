"""The board report: its first sheet, its wording, its workbook and its pages."""
