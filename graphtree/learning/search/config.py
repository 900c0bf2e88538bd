"""The constants of the search for the default tree. `benchmarks/trust.py --ablate` shows what each stage is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchConfig:
    # Observations
    rare_category: int = 5  # rows; fewer say too little to place a category
    many_categories: int = 10  # a column with no more is too small for chance to exploit, so none of it is pooled
    outliers: int = 3  # at each end of a regression's target: a few slips, but not a real tail
    segment_rows: int = (
        30  # With `positive`, a leaf needs this many for its rate to mean something, or one in this many.
    )

    # The teacher
    teacher_rows: int = 10_000  # With more, real rows are plenty, and it learns from a sample.
    teacher_cells: int = 400_000  # the same for rows × (columns + classes), which bounds its time and memory
    teacher_classes: int = 200  # With more, its leaves would take too much memory.
    trees: int = 64  # With fewer, another seed changes more predictions.
    out_of_bag: int = 26  # trees that each real row asks: all that the share below leaves
    forest_answers: int = 110_000  # synthetic rows × the trees that each asks
    forest_split_share: float = 0.008  # of a bag. Smaller nodes cost most of the time, and show a small tree nothing.
    bag_share: float = 0.6  # drawn without replacement, as a repeated row would make chance look like signal
    forest_entries: int = 4_000_000  # trees × rows × columns; bags shrink to fit
    columns_power: float = 0.7  # Each node tries this power of the number of columns.
    shrinkages: tuple[float, ...] = (0, 1, 4, 16, 64, 256)  # in rows; the out-of-bag loss picks one
    ridge_penalties: tuple[float, ...] = (10, 0.5)  # on standardised columns; the leave-one-out loss picks one
    linear_work: float = 4e8  # rows × inputs² × classes, past which the linear model costs more than the forest
    association_bits: float = 0.5  # A column stays if its best split gains this beyond its MDL penalty,
    least_importance: float = 3  # or if it saves the forest this many squared errors out of bag,
    least_importance_share: float = 0.03  # and this share of what the best column saves, as chance seldom does.
    interaction_share: float = 0.15  # of the forest's importance, which makes a column worth looking ahead for
    interaction_bits: float = 8  # if its best split alone gains less than this.
    interaction_levels: int = 3  # Such a column's first split is judged by a tree this deep,
    interaction_entries: int = 4_000_000  # on this many entries for all the splits tried.

    # Distillation
    synthetic_rows: int = 16_000  # in all; more cost time and change little
    most_copies: int = 30  # synthetic rows for each real one
    swap_share: float = 0.25  # of a synthetic row's cells, which come from its partner
    jitter: float = 0.3  # a standard deviation, as a share of the ranks between the two rows
    synthetic_weight: float = 0.5  # their share of the weight. More helps accuracy, and less helps ranking.
    plenty_of_rows: int = 1_000  # Past this, that share falls with the square root of the real rows.
    observed_weight: float = 0.28  # the share of the observed targets, which keep what the teacher blurs
    observed_weight_for_estimates: float = 0.1  # in regression and with `positive`, where noise costs more
    ranking_balance: float = 0.5  # With `positive`, classes weigh this power of their rarity, which favours AUC.
    least_probability: float = 0.04  # of many classes; smaller ones are sampled, so that a row has few
    skill_nats: float = 6  # A teacher that gains less on held-out rows may have learnt chance, and is trusted less.
    least_trust: float = 0.25  # trust × its share of the rows, under which the tree grows on the real rows alone
    soft_subset_penalty: float = 0.5  # of the MDL penalty, as soft labels carry less noise

    # Size. Alphas are for 1,000 rows, and grow with a power of the rows so that large tables get readable trees.
    log_loss_weight: float = 0.55  # errors that a nat is worth. Errors alone cannot see a rare event.
    alpha: float = 1.48  # errors that a leaf must save on the soft labels
    least_gain: float = 0.1  # of alpha. Below a weaker split there is seldom one that pays for both.
    ranking_alpha: float = 0.3  # with `positive`, where only the log loss counts
    variance_alpha: float = 0.7  # in regression, in units of the noise's variance
    evidence_alpha: float = 0.5  # errors plus nats that a leaf must also save on the real rows
    variance_evidence_alpha: float = 2.7  # the same in regression
    # In place of those two if there are no soft labels. The best of many splits of noise gains about this many nats.
    chance_alpha: float = 5.5
    alpha_rows_power: float = 0.2
    alpha_classes_power: float = 0.4  # Many classes need many leaves.
    small_leaf: float = 10  # rows. The mean of fewer is too unsure to quote,
    small_leaf_alphas: float = 4.4  # so such a regression leaf must save this many alphas more.
    node_counts: int = 2_000_000  # leaves × classes while growing, which bounds the memory

    # The challenge
    challenge: bool = True
    noise_cost: float = 1
    noise_from: float = 1
    brier: float = 0.25
    heavy_tails: float = 25  # kurtosis; above it a few rows decide every squared error, so normal scores are used
    folds: int = 5
    validation_cells: int = 1_000_000  # rows × (columns + classes) × the folds that are held out, from one to all
    alphas: int = 26
    alpha_step: float = 0.6
    plain_nats: float = 0.2
    lead_given_up: float = 0.1
    clear_errors: float = 1.5
    clear_share: float = 0.01

    tao_soft: int = 0
    tao_real: int = 0
    tao_brier: float = 1
    tao_floor: float = 0
    tao_margin: float = 0.2
    tao_subset: float = 0

    # Lookahead, when a limit on size binds
    tries: int = 12  # splits finished at each node. More would overfit,
    tries_cramped: int = 48  # unless the limit is under a third of the size that the rows deserve,
    tries_unpruned: int = 400  # or only training errors count.
    tie_breaking_nats: float = 1e-6  # beside one error, when only training errors count
    lookahead_entries: int = 200_000_000  # visited in all, which is about a second
    lookahead_levels: int = 10
    few_leaves: int = 32  # up to this limit, every way of sharing the leaves out is tried

    # Monotone constraints
    beam: int = 8  # trees of each size that grow further
    beam_tries: int = 16  # splits weighed at each leaf


CONFIG = SearchConfig()
