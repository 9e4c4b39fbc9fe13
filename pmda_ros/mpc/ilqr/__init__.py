"""iLQR (Li and Todorov 2004; control limits as in Tassa et al. 2014), on the best path of a warm tree search.

Around the nominal trajectory (x, u), with the dynamics f and the cost l:

    jacobians.py      f_x, f_u and the errors' Jacobians, by finite differences
    backward_pass.py  l_x, l_u, l_xx, l_uu by Gauss-Newton, and for each step from the last, in riccati.py: Q, k, K, V
    forward_pass.py   u' = u + alpha k + K (x' - x), with a backtracking line search on alpha
    schedule.py       the regularisation, and iLQR's share of the budget
"""
