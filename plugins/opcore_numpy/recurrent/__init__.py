"""Recurrent nets and their cells."""
