"""The files of a repository at one moment, and its history up to then."""
