"""What every layer needs: the home, settings, errors, time and text. No rule of the twin."""
