"""Check PolynomialRegression against NIST's certified fit. Usage: filip.py PATH/Filip.dat"""

import re
import sys
from pathlib import Path

import numpy as np

from bvlib import PolynomialRegression

TOLERANCE = 1e-10


def check_certified_fit(path: Path) -> int:
    """Print the relative errors on the data at `path`, and return 1 if any exceeds TOLERANCE."""
    header, _, rows = path.read_text().rpartition("Data:")
    y, x = np.loadtxt(rows.splitlines()[1:], unpack=True)
    coefficients = np.array(re.findall(r"^ +B\d+ +(\S+)", header, re.MULTILINE), dtype=float)
    [certified_rss] = re.findall(r"^Residual +\d+ +(\S+)", header, re.MULTILINE)

    model = PolynomialRegression(degree=len(coefficients) - 1).fit(x[:, None], y)
    fitted_rss = np.sum((y - model.predict(x[:, None])) ** 2)
    errors = {
        "residual sum of squares": abs(fitted_rss / float(certified_rss) - 1),
        "worst coefficient": np.abs(np.r_[model.intercept_, model.coef_] / coefficients - 1).max(),
    }
    print(f"Filip: {len(x)} points, residual sum of squares {fitted_rss:.14e}")
    for name, error in errors.items():
        print(f"  relative error of the {name}: {error:.1e} (allowed {TOLERANCE:.0e})")
    return 0 if all(error < TOLERANCE for error in errors.values()) else 1


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    sys.exit(check_certified_fit(Path(sys.argv[1])))
