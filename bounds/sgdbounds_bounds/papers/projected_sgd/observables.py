"""What the proofs measure. Each process starts at the iterate k_0, where a window begins.

The letters are the paper's: A is the algorithm, C the flow, M the iteration without noise, B the one with
the noise but M's gradients, and D the flow's increments projected after each step.
"""

from sgdbounds_bounds.formulas.letters import Observable


def _apart(first: str, second: str, when: str = "k") -> str:
    return rf"{{\|x^{{{first}}}_{{{when}}} - x^{{{second}}}_{{{when}}}\|}}"


deviation = Observable("deviation", "b_k")

# The steps from k_0 up to, but not including, step k; the largest is taken with step k.
elapsed = Observable("elapsed", r"{(\tau_k - \tau_{k_0})}")
squares = Observable("squares", r"{\left(\sum_{j<k} \alpha_j^2\right)}")
fourth_powers = Observable("fourth_powers", r"{\left(\sum_{j<k} \alpha_j^4\right)}")
longest = Observable("longest", r"{\left(\max_j \alpha_j\right)}")

a_to_m = Observable("a_to_m", _apart("A", "M"))
a_to_b = Observable("a_to_b", _apart("A", "B"))
next_a_to_b = Observable("next_a_to_b", _apart("A", "B", "k+1"))
b_to_m = Observable("b_to_m", _apart("B", "M"))
next_b_to_m = Observable("next_b_to_m", _apart("B", "M", "k+1"))
m_to_d = Observable("m_to_d", _apart("M", "D"))
next_m_to_d = Observable("next_m_to_d", _apart("M", "D", "k+1"))
c_to_d = Observable("c_to_d", _apart("C", "D"))
most_a_to_m = Observable("most_a_to_m", rf"\max_{{j \le k}} {_apart('A', 'M', 'j')}")
most_b_to_m = Observable("most_b_to_m", rf"{{\left(\max_{{j \le k}} {_apart('B', 'M', 'j')}\right)}}")
earlier_b_to_m = Observable("earlier_b_to_m", rf"\left(\max_{{j < k}} {_apart('B', 'M', 'j')}\right)")

# v_k is x^M_k - x^B_k.
noise_size = Observable("noise_size", r"{\|z_k\|}")
cross = Observable("cross", r"\langle v_k, z_k \rangle")
_CROSS_SUM = r"2 \alpha_j \langle v_j, z_j \rangle"
cross_sum = Observable("cross_sum", rf"\left(\sum_{{j<k}} {_CROSS_SUM}\right)")
most_cross_sum = Observable("most_cross_sum", rf"\max_{{s<k}} \sum_{{j \le s}} {_CROSS_SUM}")
noise_squares = Observable("noise_squares", r"\left(\sum_{j<k} \alpha_j^2 \|z_j\|^2\right)")

# The largest over the times t of step k.
flow_move = Observable("flow_move", r"\sup_t \|x^C_t - x^C_{\tau_k}\|")
flow_to_d = Observable("flow_to_d", r"\sup_t \|x^C_t - x^D_t\|")
flow_to_m = Observable("flow_to_m", r"\sup_t \|x^C_t - x^M_k\|")
flow_to_d_integral = Observable("flow_to_d_integral", r"\left(\int \|x^C_t - x^D_t\| \, dt\right)")
gradient_apart = Observable("gradient_apart", r"\sup_t \|\nabla \bar{f}(x^C_t) - \nabla \bar{f}(x^M_k)\|")
most_deviation = Observable("most_deviation", r"\max_{j \le k} b_j")

gauge = Observable("gauge", r"\left(\sup_s \gamma(y^C_s - y^D_s)\right)")
pressure = Observable("pressure", r"\left(\int \delta(v^C_s) \, d\mu^C(s)\right)")

# One value for each window.
end_error = Observable("end_error", "e_i")
window_deviation = Observable("window_deviation", r"\left(\max_k b_k\right)")
deviation_sum = Observable("deviation_sum", r"\left(\sum_k \alpha_k b_k\right)")
distance_integral = Observable("distance_integral", r"\left(\int \|x^A_t - x^{C_i}_t\| \, dt\right)")
tangent_integral = Observable(
    "tangent_integral", r"\int \|\Pi_{T(x^{C_i}_t)}(-\nabla \bar{f}(x^A_t))\|^2 \, dt"
)
speed_integral = Observable(
    "speed_integral", r"\int \|\Pi_{T(x^{C_i}_t)}(-\nabla \bar{f}(x^{C_i}_t))\|^2 \, dt"
)
flow_descent = Observable("flow_descent", r"\bar{f}(x^{C_i}_{s_i}) - \bar{f}(x^{C_i}_{s_{i+1}})")
cost = Observable("cost", r"\left(\sum_k \alpha_k m(x_k, b_k)^2\right)")
fixed_cost = Observable("fixed_cost", r"\left(\sum_k \alpha_k m(x_k, R)^2\right)")

# The squared measures of stationarity at one point.
goldstein = Observable("goldstein_at", "m(x, R)^2")
normal_cone = Observable("normal_cone_at", r"\mathrm{dist}(-\nabla \bar{f}(x), N(x))^2")
tangent_cone = Observable("tangent_cone_at", r"\|\Pi_{T(x)}(-\nabla \bar{f}(x))\|^2")
gradient_mapping = Observable(
    "gradient_mapping_at", r"\|x - \Pi(x - \alpha_k \nabla \bar{f}(x))\|^2 / \alpha_k^2"
)
gradient_size = Observable("gradient_size", r"{\|\nabla \bar{f}(x)\|}")
