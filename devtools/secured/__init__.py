"""A Kafka cluster with every kind of login, and the servers and stores that those need."""
