package policies;

import java.util.Set;
import org.elasticsearch.action.admin.indices.rollover.LazyRolloverAction;
import org.elasticsearch.cluster.metadata.DataStream;
import org.elasticsearch.features.FeatureSpecification;
import org.elasticsearch.features.NodeFeature;

/** The server has the failure store, but leaves it to a module that this distribution lacks to announce it. */
public final class FailureStore implements FeatureSpecification {
  @Override
  public Set<NodeFeature> getFeatures() {
    return Set.of(DataStream.DATA_STREAM_FAILURE_STORE_FEATURE, LazyRolloverAction.DATA_STREAM_LAZY_ROLLOVER);
  }
}
