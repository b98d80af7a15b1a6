"""A progress bar that appears after a delay and is cleared when the run ends."""

import io
import sys
import time

from tqdm import tqdm

_DELAY_SECONDS = 2.0


class _NotebookStream(io.StringIO):
    """A stream that updates one display output, so that saved notebooks are deterministic."""

    def __init__(self) -> None:
        super().__init__()
        self._display_handle = sys.modules["IPython"].display.display({}, raw=True, display_id=True)

    def write(self, text: str) -> int:
        """Replace the displayed line with `text`."""
        line = text.strip()
        self._display_handle.update({"text/plain": line} if line else {}, raw=True)
        return len(text)


def _is_in_notebook() -> bool:
    """Return whether this process is an IPython kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class ProgressBar:
    """Tracks `n_fits` fits. If `enabled`, creates a tqdm bar after `_DELAY_SECONDS`."""

    def __init__(self, n_fits: int, enabled: bool) -> None:
        self._n_fits, self._n_completed = n_fits, 0
        self._display_time = time.monotonic() + _DELAY_SECONDS if enabled else float("inf")
        self._tqdm_bar: tqdm | None = None

    def add_fits(self, n_fits: int) -> None:
        """Increment the number of completed fits by `n_fits`."""
        self._n_completed += n_fits
        if self._tqdm_bar is not None:
            self._tqdm_bar.update(n_fits)
        elif time.monotonic() >= self._display_time and self._n_completed < self._n_fits:
            self._tqdm_bar = tqdm(
                total=self._n_fits,
                initial=self._n_completed,
                unit="fit",
                leave=False,
                file=_NotebookStream() if _is_in_notebook() else None,
                ncols=80,
            )

    def close(self) -> None:
        """Close the tqdm bar, if it was created."""
        if self._tqdm_bar is not None:
            self._tqdm_bar.close()
