"""What is wrong in the papers, in a few lines each. The audit runs the witnesses."""

ERRATA = {
    "E1": "Lemma 3.8 and (15) leave out the mean of the squared noise, so by Jensen's inequality they fail "
    "for small lambda whenever there is noise. The repair adds the term lambda*m.",
    "E2": "Theorem 3.10 and Corollary 3 inherit the term m that Lemma 3.8 leaves out, and can promise a "
    "failure probability below 1e-6 where every run fails. The repair restores m. The printed theorem also "
    "has B_t for B_k, and the printed corollary lacks a squared step.",
    "E3": "Corollary 2 is true, but does not follow from Theorem 3.6: its t_2 lacks a factor 2/(delta*K). "
    "Its t_0 and t_1 alone give the conclusion, by a direct argument.",
    "E4": "The radius in Corollary 7's (8) carries the factor u*(1 + 2*ell), so it is too small when that "
    "factor is below 1; q also has c7 for c2. When u*(1 + 2*ell) >= 1, the printed (8) is true. The repair "
    "takes the radius that Theorem 4 gives.",
    "E5": "(18) leaves out the error made by each window's last step, which no b_k sees. The repair takes "
    "the larger of that error and the window's b_k. Theorem 4 is not affected.",
    "E6": "The proof of Lemma 11 drops a factor n/2 from a Taylor tail, so its moment bound fails from "
    "dimension 3 on, and (41) and (42) in higher ones. The repair restores the factor. Lemma 11 and c5 are "
    "not affected.",
}
