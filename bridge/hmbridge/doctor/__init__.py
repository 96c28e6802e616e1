"""First contact with a phone: each step from hdc to a real request, and what only hardware can confirm."""
