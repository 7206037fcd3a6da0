"""What one of the package's objects holds, through its public names, in the form of JSON."""

import numpy as np

import lorank

SETTINGS = {
    "Ranker": "factors iterations step_size weight_decay candidates graph_weight random_state "
    "num_threads weighted block_count",
    "PLSA": "n_components max_iter tol doc_topic_prior topic_word_prior accelerate random_state "
    "n_jobs block_count",
}
METRICS = "precision recall map ndcg mrr auc"
RECOMMENDER = "user_ids user_labels item_ids item_labels user_factors item_factors"
NAMES = {
    "BPR": f"{SETTINGS['Ranker']} {RECOMMENDER}",
    "CLiMF": f"{SETTINGS['Ranker']} {RECOMMENDER} climf_weight published",
    "PLSA": f"{SETTINGS['PLSA']} term_ids term_labels document_ids components_ n_features_in_ "
    "n_iter_ log_likelihood_ excess_information_ explained_information_",
    "CoClusters": "row_memberships column_memberships singular_values loss",
    "Curve": "ranks excess_information explained held_out_perplexity suggested_rank "
    "mutual_information",
    "Metrics": METRICS,
    "Evaluation": f"{METRICS} popularity cutoff user_count",
    "Profile": "history_ids lost_count",
    "Library": "version back_end instruction_sets",
}


def describe(thing):
    kind = type(thing).__name__
    if kind not in NAMES:
        return np.asarray(thing).tolist()
    parts = {name: getattr(thing, name, "absent") for name in NAMES[kind].split()}
    if kind == "PLSA":
        parts["top_terms"] = thing.top_terms(5)[0]
    if isinstance(thing, lorank.Recommender) and not isinstance(parts["user_factors"], str):
        parts["lists"] = thing.recommend(np.arange(len(thing.user_factors)), N=5)[0]
    mix = getattr(thing, "mix", None)
    if isinstance(mix, dict) and any(mix[name] for name in mix if "taste" not in name):
        parts["mix"] = mix
    return {"class": kind} | {name: describe(part) for name, part in parts.items()}
