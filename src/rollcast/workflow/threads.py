"""One thread for linear algebra, since sums that BLAS splits over threads round differently."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

lazy from threadpoolctl import threadpool_limits

# The environment of a worker.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


@contextmanager
def one_thread() -> Iterator[None]:
    """For a fit outside a worker, so that its draws are those that a worker would make."""
    import_module("scipy.linalg")  # it has a BLAS of its own, which is limited only once loaded
    with threadpool_limits(1):
        yield
