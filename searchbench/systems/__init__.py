"""Everything that searches. Each kind of system yields trace events."""
