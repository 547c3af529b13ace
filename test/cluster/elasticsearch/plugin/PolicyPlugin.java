package policies;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.elasticsearch.Build;
import org.elasticsearch.ResourceNotFoundException;
import org.elasticsearch.client.internal.node.NodeClient;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.metadata.IndexNameExpressionResolver;
import org.elasticsearch.cluster.node.DiscoveryNodes;
import org.elasticsearch.cluster.service.ClusterService;
import org.elasticsearch.common.io.stream.NamedWriteableRegistry;
import org.elasticsearch.common.settings.ClusterSettings;
import org.elasticsearch.common.settings.IndexScopedSettings;
import org.elasticsearch.common.settings.Setting;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.common.settings.SettingsFilter;
import org.elasticsearch.core.CheckedFunction;
import org.elasticsearch.core.TimeValue;
import org.elasticsearch.features.NodeFeature;
import org.elasticsearch.index.mapper.Mapper;
import org.elasticsearch.index.mapper.TextFieldMapper;
import org.elasticsearch.plugins.ActionPlugin;
import org.elasticsearch.plugins.MapperPlugin;
import org.elasticsearch.plugins.Plugin;
import org.elasticsearch.rest.BaseRestHandler;
import org.elasticsearch.rest.RestController;
import org.elasticsearch.rest.RestHandler;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.RestResponse;
import org.elasticsearch.rest.RestStatus;
import org.elasticsearch.xcontent.NamedXContentRegistry;
import org.elasticsearch.xcontent.ParseField;
import org.elasticsearch.xcontent.XContentParser;
import org.elasticsearch.xpack.core.ilm.AllocateAction;
import org.elasticsearch.xpack.core.ilm.DeleteAction;
import org.elasticsearch.xpack.core.ilm.LifecycleAction;
import org.elasticsearch.xpack.core.ilm.LifecyclePolicy;
import org.elasticsearch.xpack.core.ilm.LifecycleSettings;
import org.elasticsearch.xpack.core.ilm.MigrateAction;
import org.elasticsearch.xpack.core.ilm.RolloverAction;
import org.elasticsearch.xpack.core.ilm.action.PutLifecycleRequest;

/**
 * What the distribution on Maven Central lacks: `GET /`, `index.lifecycle.name` and `_ilm/policy`. Policies go through
 * Elastic's own parser and validation, and are kept in memory. They never run, so nothing ages or is deleted.
 */
public final class PolicyPlugin extends Plugin implements ActionPlugin, MapperPlugin {
  private final Map<String, LifecyclePolicy> policies = new ConcurrentHashMap<>();
  private ClusterService cluster;

  @Override
  public Collection<?> createComponents(PluginServices services) {
    cluster = services.clusterService();
    return List.of();
  }

  /** The failure store's mapping needs this type. */
  @Override
  public Map<String, Mapper.TypeParser> getMappers() {
    return Map.of("match_only_text", TextFieldMapper.PARSER);
  }

  @Override
  public List<Setting<?>> getSettings() {
    return List.of(LifecycleSettings.LIFECYCLE_NAME_SETTING);
  }

  @Override
  public List<NamedXContentRegistry.Entry> getNamedXContent() {
    return List.of(
        action(AllocateAction.NAME, AllocateAction::parse), action(DeleteAction.NAME, DeleteAction::parse),
        action(MigrateAction.NAME, MigrateAction::parse), action(RolloverAction.NAME, RolloverAction::parse));
  }

  @Override
  public List<RestHandler> getRestHandlers(
      Settings settings, NamedWriteableRegistry writeables, RestController controller, ClusterSettings clusterSettings,
      IndexScopedSettings indexSettings, SettingsFilter filter, IndexNameExpressionResolver resolver,
      Supplier<DiscoveryNodes> nodes, Predicate<NodeFeature> features) {
    Map<String, Object> root = Map.of(
        "version", Map.of("number", Build.current().version(), "build_flavor", "default"), "tagline", "You Know, for Search");
    return List.of(
        route(RestRequest.Method.GET, "/", request -> root),
        route(RestRequest.Method.HEAD, "/", request -> root),
        route(RestRequest.Method.GET, "/_ilm/policy", request -> all()),
        route(RestRequest.Method.GET, "/_ilm/policy/{name}", request -> get(request.param("name"))),
        route(RestRequest.Method.GET, "/{index}/_ilm/explain", this::explain),
        route(RestRequest.Method.PUT, "/_ilm/policy/{name}", this::put));
  }

  private Map<String, Object> all() {
    Map<String, Object> all = new ConcurrentHashMap<>();
    for (String name : policies.keySet()) all.putAll(get(name));
    return all;
  }

  /** No policy runs, so no index has a step. */
  private Map<String, Object> explain(RestRequest request) {
    request.param("index");
    request.param("ignore_unavailable");
    return Map.of("indices", Map.of());
  }

  private Map<String, Object> get(String name) {
    LifecyclePolicy policy = policies.get(name);
    if (policy == null) throw new ResourceNotFoundException("Lifecycle policy not found: {}", name);
    List<String> users = cluster.state().metadata().indices().values().stream()
        .filter(index -> name.equals(index.getLifecyclePolicyName()))
        .map(IndexMetadata::getIndex).map(index -> index.getName()).toList();
    return Map.of(name, Map.of("policy", policy, "in_use_by", Map.of("indices", users)));
  }

  private Map<String, Object> put(RestRequest request) throws IOException {
    String name = request.param("name");
    try (XContentParser parser = request.contentParser()) {
      PutLifecycleRequest put = PutLifecycleRequest.parseRequest(new PutLifecycleRequest.Factory() {
        public PutLifecycleRequest create(LifecyclePolicy policy) {
          return new PutLifecycleRequest(TimeValue.ONE_MINUTE, TimeValue.ONE_MINUTE, policy);
        }

        public String getPolicyName() {
          return name;
        }
      }, parser);
      if (put.validate() != null) throw put.validate();
      policies.put(name, put.getPolicy());
    }
    return Map.of("acknowledged", true);
  }

  private static NamedXContentRegistry.Entry action(String name, CheckedFunction<XContentParser, LifecycleAction, IOException> parse) {
    return new NamedXContentRegistry.Entry(LifecycleAction.class, new ParseField(name), parse);
  }

  private static RestHandler route(RestRequest.Method method, String path, CheckedFunction<RestRequest, Map<String, Object>, IOException> answer) {
    return new BaseRestHandler() {
      public String getName() {
        return method + " " + path;
      }

      public List<Route> routes() {
        return List.of(new Route(method, path));
      }

      protected RestChannelConsumer prepareRequest(RestRequest request, NodeClient client) throws IOException {
        Map<String, Object> body = answer.apply(request);
        return channel -> channel.sendResponse(new RestResponse(RestStatus.OK, channel.newBuilder().map(body)));
      }
    };
  }
}
