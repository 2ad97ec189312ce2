"""What any run needs from threads: tokens, timers, events and pools."""
