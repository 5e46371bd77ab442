"""Studies made of rounds: ladders, tuning, fitting, memory passes and what-if."""
