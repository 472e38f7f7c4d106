"""A fitted model as one HTML page. The modules build plain data, which templates render."""
