"""What the proofs measure on a run. Step k goes from x_k to x_{k+1}, and sums run over k = 1..N.

x* is a minimiser, but in (2) and (3) it may be any point of the set.
"""

from sgdbounds_bounds.claims.symbols import observable

divergence = observable("divergence", r"\mathbb{D}_R(x^*, x_k)")
next_divergence = observable("next_divergence", r"\mathbb{D}_R(x^*, x_{k+1})")
first_divergence = observable("first_divergence", r"\mathbb{D}_R(x^*, x_1)")
step_divergence = observable("step_divergence", r"\mathbb{D}_R(x_{k+1}, x_k)")
distance = observable("distance", r"\|x^* - x_k\|")
step_length = observable("step_length", r"\|x_{k+1} - x_k\|")
excess = observable("excess", r"(f(x_k) - f^*)")

answer_norm = observable("answer_norm", r"\|\tilde{g}_k\|_*")
noise_norm = observable("noise_norm", r"\|\zeta_k\|_*")
bias_norm = observable("bias_norm", r"\|b_k\|_*")

push = observable("push", r"\langle \tilde{g}_k, x^* - x_k \rangle")
next_push = observable("next_push", r"\langle \tilde{g}_k, x^* - x_{k+1} \rangle")
mirror_push = observable("mirror_push", r"\langle \nabla R(x_{k+1}) - \nabla R(x_k), x^* - x_{k+1} \rangle")
noise_push = observable("noise_push", r"\langle \zeta_k, x^* - x_k \rangle")
noise_along = observable("noise_along", r"\langle v, \zeta_k \rangle")
direction_norm = observable("direction_norm", r"\|v\|")

discount = observable("discount", r"\left(\prod_{j \le k} \frac{1}{1 + 2 \alpha_j B_j / \sigma_R}\right)")
excess_sum = observable("excess_sum", r"\left(\sum_{k} \alpha_k (f(x_k) - f^*)\right)")
martingale = observable("martingale", r"\left(\sum_{k \le N} W_k\right)")
earlier_martingale = observable("earlier_martingale", r"\left(\sum_{k < N} W_k\right)")
squares_sum = observable(
    "squares_sum", r"\left(\sum_{k} \frac{\alpha_k^2}{2 \sigma_R} \|\tilde{g}_k\|_*^2\right)"
)
