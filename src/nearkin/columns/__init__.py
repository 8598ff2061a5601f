"""Any table as numbers, categories and gaps."""

from typing import Literal

Kind = Literal["number", "date", "category", "text", "identifier"]
