"""What Solara's server imports."""

from affray.experiments.lab import server
from affray.experiments.lab.page import page_of

Page = page_of(server.serving[-1])
