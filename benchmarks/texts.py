"""Sparse self-joins against scikit-learn, k = 10, build included; and AutoClassifier on raw texts."""

from common import best_time, folds, header, row
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from nearkin import AutoClassifier, NeighborIndex, read_table


def compare(X, metric, threads):
    ours = best_time(lambda: NeighborIndex(X, metric, threads).query(k=10))
    peer = NearestNeighbors(n_neighbors=10, metric=metric, n_jobs=threads)
    with threadpool_limits(threads):
        return f"**{best_time(lambda: peer.fit(X).kneighbors(), hopeless=5) / ours:.1f}** ({ours * 1000:.0f} ms)"


def run(options):
    matrices = {}
    if options.sms:
        sms = read_table(options.sms, target="class")
        texts, y = sms["text"].fill_null("").to_list(), sms["class"].to_numpy()
        matrices["SMS, TF-IDF"] = TfidfVectorizer().fit_transform(texts)
        predicted = cross_val_predict(AutoClassifier(), texts, y, cv=folds(y))
        right = predicted == y
        print(f"\nSMS, 5 folds: accuracy {right.mean():.1%}, spam found {right[y == 'spam'].mean():.1%}")
    if options.svmlight:
        matrices[options.svmlight.name.split(".")[0]] = load_svmlight_file(str(options.svmlight))[0]
    cases = [(metric, threads) for metric in ("cosine", "euclidean") for threads in (1, 2)]
    header("scikit-learn / ours", *(f"{metric}, {threads} thread{'s' * (threads > 1)}" for metric, threads in cases))
    for name, X in matrices.items():
        row(name, *(compare(X, *case) for case in cases))
