"""The real gateway under load and under fire, with scripted models. Each script starts its own, on loopback."""
