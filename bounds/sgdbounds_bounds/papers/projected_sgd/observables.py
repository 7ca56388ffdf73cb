"""What the proofs measure. Each process starts at the iterate k_0, where a window begins.

The letters are the paper's: A is the algorithm, C the flow, M the iteration without noise, B the one with
the noise but M's gradients, and D the flow's increments projected after each step.
"""

from sgdbounds_bounds.claims.symbols import observable


def _apart(first: str, second: str, when: str = "k") -> str:
    return rf"{{\|x^{{{first}}}_{{{when}}} - x^{{{second}}}_{{{when}}}\|}}"


# The steps from k_0 up to, but not including, step k; the largest is taken with step k.
elapsed = observable("elapsed", r"{(\tau_k - \tau_{k_0})}")
squares = observable("squares", r"{\left(\sum_{j<k} \alpha_j^2\right)}")
fourth_powers = observable("fourth_powers", r"{\left(\sum_{j<k} \alpha_j^4\right)}")
longest = observable("longest", r"{\left(\max_j \alpha_j\right)}")

a_to_m = observable("a_to_m", _apart("A", "M"))
a_to_b, next_a_to_b = (
    observable("a_to_b", _apart("A", "B")),
    observable("next_a_to_b", _apart("A", "B", "k+1")),
)
b_to_m, next_b_to_m = (
    observable("b_to_m", _apart("B", "M")),
    observable("next_b_to_m", _apart("B", "M", "k+1")),
)
m_to_d, next_m_to_d = (
    observable("m_to_d", _apart("M", "D")),
    observable("next_m_to_d", _apart("M", "D", "k+1")),
)
c_to_d = observable("c_to_d", _apart("C", "D"))
most_a_to_m = observable("most_a_to_m", rf"\max_{{j \le k}} {_apart('A', 'M', 'j')}")
most_b_to_m = observable("most_b_to_m", rf"{{\left(\max_{{j \le k}} {_apart('B', 'M', 'j')}\right)}}")
earlier_b_to_m = observable("earlier_b_to_m", rf"\left(\max_{{j < k}} {_apart('B', 'M', 'j')}\right)")

# v_k is x^M_k - x^B_k.
noise_size = observable("noise_size", r"{\|z_k\|}")
cross = observable("cross", r"\langle v_k, z_k \rangle")
_CROSS_SUM = r"2 \alpha_j \langle v_j, z_j \rangle"
cross_sum = observable("cross_sum", rf"\left(\sum_{{j<k}} {_CROSS_SUM}\right)")
most_cross_sum = observable("most_cross_sum", rf"\max_{{s<k}} \sum_{{j \le s}} {_CROSS_SUM}")
noise_squares = observable("noise_squares", r"\left(\sum_{j<k} \alpha_j^2 \|z_j\|^2\right)")

# The largest over the times t of step k.
flow_move = observable("flow_move", r"\sup_t \|x^C_t - x^C_{\tau_k}\|")
flow_to_d = observable("flow_to_d", r"\sup_t \|x^C_t - x^D_t\|")
flow_to_m = observable("flow_to_m", r"\sup_t \|x^C_t - x^M_k\|")
flow_to_d_integral = observable("flow_to_d_integral", r"\left(\int \|x^C_t - x^D_t\| \, dt\right)")
gradient_apart = observable("gradient_apart", r"\sup_t \|\nabla \bar{f}(x^C_t) - \nabla \bar{f}(x^M_k)\|")
most_deviation = observable("most_deviation", r"\max_{j \le k} b_j")

gauge = observable("gauge", r"\left(\sup_s \gamma(y^C_s - y^D_s)\right)")
pressure = observable("pressure", r"\left(\int \delta(v^C_s) \, d\mu^C(s)\right)")

# One value for each window.
end_error = observable("end_error", "e_i")
window_deviation = observable("window_deviation", r"\left(\max_k b_k\right)")
deviation_sum = observable("deviation_sum", r"\left(\sum_k \alpha_k b_k\right)")
distance_integral = observable("distance_integral", r"\left(\int \|x^A_t - x^{C_i}_t\| \, dt\right)")
tangent_integral = observable(
    "tangent_integral", r"\int \|\Pi_{T(x^{C_i}_t)}(-\nabla \bar{f}(x^A_t))\|^2 \, dt"
)
speed_integral = observable(
    "speed_integral", r"\int \|\Pi_{T(x^{C_i}_t)}(-\nabla \bar{f}(x^{C_i}_t))\|^2 \, dt"
)
flow_descent = observable("flow_descent", r"\bar{f}(x^{C_i}_{s_i}) - \bar{f}(x^{C_i}_{s_{i+1}})")
cost = observable("cost", r"\left(\sum_k \alpha_k m(x_k, b_k)^2\right)")
fixed_cost = observable("fixed_cost", r"\left(\sum_k \alpha_k m(x_k, R)^2\right)")

# The squared measures of stationarity at one point.
goldstein = observable("goldstein_at", "m(x, R)^2")
normal_cone = observable("normal_cone_at", r"\mathrm{dist}(-\nabla \bar{f}(x), N(x))^2")
tangent_cone = observable("tangent_cone_at", r"\|\Pi_{T(x)}(-\nabla \bar{f}(x))\|^2")
gradient_mapping = observable(
    "gradient_mapping_at", r"\|x - \Pi(x - \alpha_k \nabla \bar{f}(x))\|^2 / \alpha_k^2"
)
gradient_size = observable("gradient_size", r"{\|\nabla \bar{f}(x)\|}")
