"""The mouse, keys and menus that change the truth."""
