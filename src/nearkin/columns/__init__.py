"""Any table as numbers, categories and gaps."""
