"""The floor: lines, tables, atomic writes, and the error for a user's mistake."""
