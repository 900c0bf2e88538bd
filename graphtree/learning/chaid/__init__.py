"""Kass's CHAID (1980): each column's categories merge while they are alike, and the most significant column splits."""
