"""What every package needs and none owns: arrays, checks, limits, threads, compiling and stored state."""
