"""What each thread does in one search. It is compiled whole, since Python is slow once a search has had the caches."""

from pmda_ros.native.basics import copy
from pmda_ros.native.jit import Callback, by_address
from pmda_ros.native.record import Matrix, Record
from pmda_ros.search.loop import UNLIMITED
from pmda_ros.search.state import Search, call_hook


class Order(Record):
    """One search, for all threads."""

    number: int
    threads: int
    deadline: float
    steps: int  # 0 is no limit
    simulations: int
    shares: bool
    centre: Matrix
    run_search: int  # address
    hook: int  # address, optional: called as a worker starts, and when it has finished


class SearchJob(Record):
    order: Order
    search: Search
    worker: int
    number: int  # of the last order that it started
    context: int  # the hook's record


@by_address
def _call_hook(address: int, context: int, search: Search) -> None: ...


@Callback
def run_job(job: SearchJob) -> None:
    """Start on a new order, or go on with one that a pause or an error cut short."""
    order, search = job.order, job.search
    if job.number != order.number:
        job.number = order.number
        search.deadline, search.shares = order.deadline, order.shares
        search.step_limit = (order.steps + job.worker) // order.threads if order.steps else UNLIMITED
        search.simulation_limit = (order.simulations + job.worker) // order.threads if order.simulations else UNLIMITED
        search.started = search.finished = search.in_flight = False
        search.centre_length = len(order.centre) if search.warm else 0
        for depth in range(search.centre_length):
            copy(search.centre[depth], order.centre[depth])
        if order.hook:
            _call_hook(order.hook, job.context, search)
    call_hook(order.run_search, search)
    if order.hook and search.finished:
        _call_hook(order.hook, job.context, search)
