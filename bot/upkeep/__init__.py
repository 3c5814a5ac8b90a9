"""What a worker does by the clock: catching up on missed deliveries, and pruning."""
