"""What holds cells and steps them. `protocol.py` says what each must do."""
