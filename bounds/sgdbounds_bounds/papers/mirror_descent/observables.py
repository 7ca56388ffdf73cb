"""What the proofs measure on a run. Step k goes from x_k to x_{k+1}, and sums run over k = 1..N.

x* is a minimiser, but in (2) and (3) it may be any point of the set.
"""

from sgdbounds_bounds.claims.measure import AVERAGE_GAP
from sgdbounds_bounds.formulas.letters import Observable

gap = AVERAGE_GAP.symbol

divergence = Observable("divergence", r"\mathbb{D}_R(x^*, x_k)")
next_divergence = Observable("next_divergence", r"\mathbb{D}_R(x^*, x_{k+1})")
first_divergence = Observable("first_divergence", r"\mathbb{D}_R(x^*, x_1)")
step_divergence = Observable("step_divergence", r"\mathbb{D}_R(x_{k+1}, x_k)")
distance = Observable("distance", r"\|x^* - x_k\|")
step_length = Observable("step_length", r"\|x_{k+1} - x_k\|")
excess = Observable("excess", r"(f(x_k) - f^*)")

answer_norm = Observable("answer_norm", r"\|\tilde{g}_k\|_*")
noise_norm = Observable("noise_norm", r"\|\zeta_k\|_*")
bias_norm = Observable("bias_norm", r"\|b_k\|_*")

push = Observable("push", r"\langle \tilde{g}_k, x^* - x_k \rangle")
next_push = Observable("next_push", r"\langle \tilde{g}_k, x^* - x_{k+1} \rangle")
mirror_push = Observable("mirror_push", r"\langle \nabla R(x_{k+1}) - \nabla R(x_k), x^* - x_{k+1} \rangle")
noise_push = Observable("noise_push", r"\langle \zeta_k, x^* - x_k \rangle")
noise_along = Observable("noise_along", r"\langle v, \zeta_k \rangle")
direction_norm = Observable("direction_norm", r"\|v\|")

discount = Observable("discount", r"\left(\prod_{j \le k} \frac{1}{1 + 2 \alpha_j B_j / \sigma_R}\right)")
excess_sum = Observable("excess_sum", r"\left(\sum_{k} \alpha_k (f(x_k) - f^*)\right)")
martingale = Observable("martingale", r"\left(\sum_{k \le N} W_k\right)")
earlier_martingale = Observable("earlier_martingale", r"\left(\sum_{k < N} W_k\right)")
squares_sum = Observable(
    "squares_sum", r"\left(\sum_{k} \frac{\alpha_k^2}{2 \sigma_R} \|\tilde{g}_k\|_*^2\right)"
)
