"""Put oldhand into other programs' files, and take it out again without a trace."""
