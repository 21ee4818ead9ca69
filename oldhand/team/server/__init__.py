"""The team's server: the same agents on Postgres, a Chroma server and DBOS queues."""
