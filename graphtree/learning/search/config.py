"""The constants of the search for the default tree. `benchmarks/trust.py --ablate` shows what each stage is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchConfig:
    # Observations
    rare_category: int = 5  # rows; fewer say too little to place a category
    many_categories: int = 10  # a column with no more is too small for chance to exploit, so none of it is pooled
    segment_rows: int = 30  # in a leaf, with `positive`, so that its rate means something; fewer in a small table

    # A regression's noise
    outliers: int = 3  # at each end of the target: a few slips, but not a real tail
    heavy_tails: float = 25  # kurtosis; above it a few rows decide every squared error, so normal scores are used,
    tail_skill: float = 0.1  # unless the teacher explains this share of the variance, and so the tail itself.
    usual_share: float = 0.98  # of the teacher's errors. The others must not set the price of every leaf.
    usual_noise: float = 2  # times the usual error, which a leaf may show by chance before it costs more:
    noise_price: float = 1.5  # this many alphas for each time further, as soft labels are no help in such a part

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
    slope_errors: float = 4  # or if its slope in the linear model is this many standard errors,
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
    least_trust: float = 0.4  # trust × its share of the rows, under which the tree grows on the real rows alone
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

    # The challenge. Shares are of what a lone leaf loses on the held-out rows.
    folds: int = 5
    held_out_rows: int = 5_000  # or groups. These tell a point of accuracy, so a large table holds out fewer folds,
    validation_cells: int = 1_000_000  # and so does a wide one: rows × (columns + classes) × the folds held out.
    cart_nodes: int = 5_000  # CART splits no node under one in this many rows, which would take most of the time.
    alphas: int = 26  # are tried, from the root's risk down,
    alpha_step: float = 0.6  # each this share of the last.
    plain_nats: float = 0.2  # errors that a nat is worth to a challenger, which keeps the leaves that only rank
    brier_weight: float = 0.25  # beside an error, in a held-out row's loss, for the same reason
    clear_share: float = 0.005  # A challenger must gain this share,
    clear_errors: float = 2  # and this many standard errors.
    sure_errors: float = 3  # With this many over a lone leaf, any share will do.
    near_share: float = 0.003  # It is pruned for as long as that loses no more.
    optimism: float = 1.3  # Choosing a split takes the loss of this many rows off a tree's training loss,
    most_optimism: float = (
        0.04  # up to this share, times the square of what it explains: in noise, small trees hold up.
    )

    # Alternating optimisation, of tables too large for the teacher. A second pass would gain a third as much.
    least_stake: float = 0.5  # of the mean. Rows that lose nearly the same on either side are passed over, for speed.
    least_saving: float = 0.05  # of alpha, which a new split must save over the old

    # Lookahead, when a limit on size binds
    tries: int = 12  # splits finished at each node. More would overfit,
    tries_cramped: int = 48  # unless the limit is under a third of the size that the rows deserve,
    tries_unpruned: int = 400  # or only training errors count.
    tie_breaking_nats: float = 1e-6  # beside one error, when only training errors count
    lookahead_entries: int = 200_000_000  # visited in all, which is about a second
    lookahead_levels: int = 10
    few_leaves: int = 32  # up to this limit, every way of sharing the leaves out is tried

    # Monotone constraints
    monotone_tries: int = 16  # splits weighed at each leaf
    beam_trees: int = 48  # grown further in all, under a small limit on leaves
    grid_spacing: float = 0.35  # between a large tree's first thresholds, in normal scores of the column


CONFIG = SearchConfig()
