"""What each thread does in one search. It is compiled whole, since Python is slow once a search has had the caches."""

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, by_address
from pmda_ros.native.record import Matrix, Record
from pmda_ros.search.engine.loop import UNLIMITED
from pmda_ros.search.engine.state import Search, call_hook


class SearchRequest(Record):
    """One search, for all threads."""

    number: int
    threads: int
    deadline: float
    steps: int  # 0 is no limit
    simulations: int
    shares: bool
    nominal: Matrix
    run_search: int  # address
    hook: int  # address, optional: called as a worker starts, and when it has finished


class SearchJob(Record):
    request: SearchRequest
    search: Search
    worker: int
    number: int  # of the last request that it started
    context: int  # the hook's record


@by_address
def _call_hook(address: int, context: int, search: Search) -> None: ...


@Callback
def run_job(job: SearchJob) -> None:
    """Start on a new request, or go on with one that a pause or an error cut short."""
    request, search = job.request, job.search
    if job.number != request.number:
        job.number = request.number
        search.budget.deadline, search.budget.shares = request.deadline, request.shares
        search.budget.step_limit = (request.steps + job.worker) // request.threads if request.steps else UNLIMITED
        search.budget.simulation_limit = (
            (request.simulations + job.worker) // request.threads if request.simulations else UNLIMITED
        )
        search.budget.started = search.budget.finished = search.budget.in_flight = False
        search.nominal_length = len(request.nominal) if search.warm else 0
        for depth in range(search.nominal_length):
            copy(search.nominal[depth], request.nominal[depth])
        if request.hook:
            _call_hook(request.hook, job.context, search)
    call_hook(request.run_search, search)
    if request.hook and search.budget.finished:
        _call_hook(request.hook, job.context, search)
