"""The dashboard reads what TensorFlow 2 writes. Its scalar() is write() with the name of a plug-in."""

import tensorflow as tf
from dashboard import Dashboard


def metadata(plugin):
    plugin_data = tf.compat.v1.SummaryMetadata.PluginData(plugin_name=plugin)
    return tf.compat.v1.SummaryMetadata(plugin_data=plugin_data)


def test_tensor_summaries_and_a_traced_graph(tmp_path):
    png = tf.io.encode_png(tf.ones([2, 3, 1], tf.uint8)).numpy()
    with tf.summary.create_file_writer(str(tmp_path)).as_default():
        for step in range(3):
            tf.summary.write("loss", tf.constant(step / 2), step, metadata("scalars"))
        tf.summary.write("picture", tf.constant([b"3", b"2", png]), 0, metadata("images"))
        tf.summary.trace_on(graph=True)
        tf.function(lambda x: tf.nn.relu(tf.matmul(x, x, transpose_a=True) + 1))(tf.zeros([2, 4]))
        tf.summary.trace_export("trace", step=0)
        tf.summary.flush()

    with Dashboard(tmp_path) as served:
        served.catch_up()
        assert served.values("loss") == [(0, 0), (1, 0.5), (2, 1)]
        place = served.json("pictures", run=".", name="picture")["steps"][0]["place"]
        assert served.ask("picture", run=".", name="picture", **{"from": place}).body == png
        assert "Relu" in [node["op"] for node in served.json("graph", run=".")["nodes"]]
